int never_defined(void);

int classify(long x)
{
    int result = 0;
    switch (x) {
    case -1: result += 1;
    default: result += 10; break;
    case 1L << 40: return 5;
    case 3 ... 6: case 8: result = 7;
    }
    return result;
}

int duff(int count)
{
    int steps = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { steps++;
    case 2:      steps++;
    case 1:      steps++;
            } while (--rounds > 0);
    }
    return steps;
}

kernel void store(global int *to, int value) { *to += value; }

kernel void test(global int *report, int one)
{
    CHECK(classify(-one) == 11 && classify(one) == 10 && classify((long)one << 40) == 5);
    CHECK(classify(3 * one) == 7 && classify(6 * one) == 7 && classify(7 * one) == 10 && classify(8 * one) == 7);
    CHECK(duff(7 * one) == 7 && duff(9 * one) == 9);

    int total = 0, i = 2;
    goto inside;
    for (i = 0; i < 6; i++) {
        if (i == 3) continue;
        total += 100;
    inside:
        total += i;
    }
    CHECK(total == 211);
    do {
        int total = 0;
        while (true) if (++total == 3 * one) break;
        i = total;
        if (one) continue;
        i = 0;
    } while (false);
    CHECK(i == 3 && total == 211);

    if (0) never_defined();
    if (one) goto hidden;
    if (0) { hidden: i = 9; }
    CHECK(i == 9);
    CHECK((one || i++) && !(!one && i++) && i == 9);
    store(report, 0);
}
