// Both OpenCL C and, with `like_opencl.h`, C. Tests name a line by the tag in its comment.
typedef struct { int key; float weight; } Entry;
struct Node { global struct Node *next; long id; union { int whole; short halves[2]; }; };
union Bits { float real; uint bits; };
enum Colour { RED, GREEN = 5, BLUE = 70000 };

constant int primes[4] = {2, 3, 5, 7};

int twice(int value)
{
    int doubled = 2 * value; // <twice>
    return doubled; // <twice returns>
}

kernel void values(global int *out, int n)
{
    int i = get_global_id(0); // <values>
    float4 v = {1.5f, 2, 3, 4};
    Entry entry = {n, 0.5f};
    struct Node node = {0, 1LL << 40, {3}};
    union Bits bits = {1.0f};
    enum Colour colour = GREEN;
    short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const double ratio = 0.25;
    uchar byte = 200;
    int shadowed = twice(i + 20); // <call>
    {
        int shadowed = primes[2];
        out[i] = shadowed; // <inner>
    }
    out[i] += shadowed; // <outer>
}

#ifdef __OPENCL_VERSION__
kernel void together(global int *out, int n)
{
    local int shared[4];
    float8 wide = (float8)(0, 1, 2, 3, 4, 5, 6, n);
    int id = get_local_id(0);
    shared[id] = 10 * id + n;
    barrier(CLK_LOCAL_MEM_FENCE);
    int next = shared[(id + 1) % 4]; // <after barrier>
    out[id] = next + wide.s7;
}

kernel void deep(global int *out, int n)
{
    volatile int large[1 << 20];
    large[n] = n;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = large[n];
    if (get_global_id(0) == 0) printf("n is %d\n", n);
}

kernel void wild(global int *out, int n)
{
    *(global int *)(size_t)n = n;
}
#endif
