constant int4 STEPS = (int4)(1, 2, (int2)(3, 4)) * 2;
constant float2 POINTS[] = {(float2)(1, 2), {3, 4}, 5};

int4 iota(int from) { return from + (int4)(0, 1, 2, 3); }

kernel void test(global int *report, int one)
{
    int4 v = iota(one);
    CHECK(all(v.wzyx == (int4)(4, 3, 2, 1)) && all(v * 2 == STEPS));
    CHECK(all(v.lo == v.s01) && all(v.odd == v.ga) && v.hi.even == 3 && iota(5).w == 8);
    CHECK(sizeof POINTS == 24 && POINTS[one].y == 4 && POINTS[2 * one].y == 5);
    v.xz = v.zx;
    v.hi.y += 10;
    CHECK(all(v == (int4)(3, 2, 1, 14)));
    v[one]++;
    CHECK(v[1] == 3 && v.wzyx[one] == 1 && iota(1)[2 * one] == 3);

    CHECK(all((v > 2) == (int4)(-1, -1, 0, -1)) && all(!v == 0) && all((v && 5) == -1));
    CHECK(all((v > 2 ? v : -v) == (int4)(3, 3, -1, 14)) && all(((int2)(1, -one) ? 7 : 8) == (int2)(8, 7)));
    CHECK(all((int2)(one == 1) == 1) && all((int2)((bool)one) == -1));
    uchar2 bytes = (uchar2)(200, one);
    CHECK(all(bytes + bytes == (uchar2)(144, 2)) && all(bytes << 9 == (uchar2)(144, 2)));
    CHECK(all((long2)(one) << (int2)(40, 65) == (long2)(1L << 40, 2)));
    CHECK(sizeof((double2)(1) < 2.0) == 16 && sizeof(float3) == 16 && vec_step(float3) == 4 && vec_step(one) == 1);

    float3 triple = (float3)(1, 2, 3) * (float)one;
    triple.hi = (float2)(7, 8);
    CHECK(all(triple == (float3)(1, 2, 7)) && (float4)(triple, 9).w == 9 && all((-triple).xx == -1));
    uint16 wide = (uint16)((uint8)(1), (uint4)(2), 3, 4, (uint2)(5, 6 * one));
    CHECK(wide.sF == 6 && all(wide.s8cd == (uint3)(2, 3, 4)) && wide.hi.hi.lo.x == 3);

    local int4 shared[1];
    shared[0] = v;
    shared[one - 1].wy = (int2)(8, 9);
    shared->x--;
    CHECK(all(*shared == (int4)(2, 9, 1, 8)));
}
