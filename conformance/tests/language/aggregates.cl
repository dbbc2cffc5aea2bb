typedef struct { char tag; int3 place; short pair[2]; } Item;
struct __attribute__((packed)) Tight { char a; int b; };
struct Spaced { char a; int b __attribute__((aligned(4 * sizeof(int)))); };
#pragma pack(push, 2)
struct Even { char a; long b; };
#pragma pack(pop)
struct Mixed { int kind; union { float real; struct { ushort low, high; }; }; };
struct Node { constant struct Node *next; constant char *name; };

constant struct Node NODES[2] = {{&NODES[1], "first"}, {.name = "sec" "ond" + 3}};
constant int GRID[][3] = {1, 2, 3, {4}, [3][1] = 7, 8};
constant struct Mixed ONE = {.real = 1.0f};

Item changed(Item item) { item.pair[1]++; return item; }
int sum(const int *numbers, int count) { return count ? numbers[0] + numbers[count - 1] : 0; }

kernel void test(global int *report, int one)
{
    CHECK(sizeof(Item) == 48 && sizeof(struct Tight) == 5 && sizeof(struct Spaced) == 32 && sizeof(struct Even) == 10);
    CHECK((size_t)&((Item *)0)->pair[1] == 34 && __builtin_offsetof(struct Mixed, high) == 6);
    CHECK(NODES[one - 1].next->name[0] == 'o' && NODES[one].next == 0 && NODES->name[4 * one] == 't');
    CHECK(sizeof GRID == 48 && GRID[one][0] == 4 && GRID[one][1] == 0 && GRID[3 * one][2] == 8);
    CHECK(ONE.high == 0x3f80 && ONE.kind == 0);

    Item item = {'a', (int3)(1, 2, 3), one, 5}, other = changed(item);
    CHECK(item.pair[1] == 5 && other.pair[1] == 6 && other.place.z == 3 && changed(other).pair[one] == 7);
    item = changed(changed(item));
    CHECK(item.pair[1] == 7 && (one ? item : other).pair[1] == 7 && (other = item).pair[1] == 7);
    Item items[2] = {item, [0].tag = 'b', [1] = {.pair = {1, 2}, .pair = {3}}};
    CHECK(items[0].tag == 'b' && items[0].pair[1] == 7 && items[one].pair[0] == 3 && items[one].pair[1] == 0);

    struct Tight tight[2] = {{1, 2}, {3, 0x12345678 * one}};
    CHECK(tight[one].b == 0x12345678 && ((uchar *)tight)[6] == 0x78);
    CHECK(sum((int[]){1, 2, 3 * one}, 3) == 4 && (struct Mixed){.low = 2, 3}.high == 3);
    char word[] = "hi", padded[5] = {"abc"};
    CHECK(sizeof word == 3 && word[one] == 'i' && padded[4 * one] == 0);
    Item fixed[2] = {{1}, {2, (int3)(3, 4, 5), {6, 7}}};
    CHECK(fixed[one].place[one] == 4 && fixed[one].place.z == 5 && changed(fixed[one]).pair[1] == 8);
    int table[100] = {[0 ... 98] = 4, [50] = 9};
    table[one]++;
    CHECK(table[0] == 4 && table[1] == 5 && table[50 * one] == 9 && table[99 * one] == 0);

    char aligned[3] __attribute__((aligned(256)));
    local char shared[3] __attribute__((aligned(256)));
    CHECK((size_t)(aligned + one) % 256 == 1 && (size_t)(shared + one) % 256 == 1);
}
