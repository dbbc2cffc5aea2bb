enum colour { RED, GREEN = 5, BLUE };
constant int LENGTH = 3;

int bump(int *p) { return *p += 10; }

float unfused(float a, float b, float c)
{
#pragma OPENCL FP_CONTRACT OFF
    return a * b + c;
}

kernel void test(global int *report, int one)
{
    uchar byte = 255 * one;
    CHECK(byte + one == 256);
    CHECK(++byte == 0 && byte-- == 0 && byte == 255);
    CHECK((byte >>= 4) == 15 && (byte *= 1.5f) == 22);
    CHECK(-one < 0 && -one > 0u && -one + 0L < 0u);
    CHECK(one << 33 == 2 && 1L << 33 * one == 0x200000000 && 1 << 33 == 2);
    CHECK(-7 * one / 2 == -3 && -7 * one % 2 == -1 && -8 * one >> 1 == -4);
    CHECK(sizeof(2147483648) == 8 && sizeof(0x80000000) == 4 && sizeof 1.0 == 8 && sizeof 'a' == 4);
    CHECK(010 == 8 && 0b101 == 5 && '\377' == -1 && 0x1.8p1f == 3);
    CHECK((int)(-2.9f * one) == -2 && (uint)(4e9f * one) == 4000000000u && (float)(ULONG_MAX * one) == 0x1p64f);

    bool truth = 0.25f * one;
    CHECK(truth == 1 && (bool)(256 * one) && sizeof truth == 1);
    truth += 1;
    CHECK(truth == 1);

    float nan = NAN * one;
    CHECK(nan != nan && !(nan < 1) && !(nan >= 1) && nan && !!nan == 1);
    float near = 1 + one * 0x1p-12f;
    CHECK(near * near - 1 == 0x1p-11f + 0x1p-24f && unfused(near, near, -1) == 0x1p-11f);
    CHECK(1 - near * near == -0x1p-11f - 0x1p-24f);
    half small = 2048 * one;
    CHECK(small + 1 == 2048 && small + 1.0f == 2049 && sizeof(small * 2) == 2);

    enum colour colour = BLUE;
    const int twice = 2 * LENGTH;
    int numbers[twice];
    CHECK(colour == 6 && sizeof numbers == 24);
    int *p = numbers + 4 * one, *q = &1[numbers];
    CHECK(p - q == 3 && q - p == -3 && p > q && p - 3 == q && p != NULL && !(p == 0));

    int total = one;
    total += bump(&total);
    CHECK(total == 22);
    CHECK((total = 1, total += 2, total) == 3);
    CHECK(one ? 1 : 1 / (one - 1));
    CHECK((one > 1 ? 1 : one < 1 ? 2 : 3.5f) == 3.5f);
}
