// Tests name a line by the tag in its comment.
#include "header.h"
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef struct { int key; float weight; } Entry;
typedef struct { int values[200]; } Large;
union Bits { float real; uint bits; };
enum Colour { RED, GREEN = 5 };

constant int primes[4] = {2, 3, 5, 7};

int twice(int value)
{
    int doubled = 2 * value; // <twice>
    return doubled; // <twice returns>
}

kernel void plain(global int *out, int n)
{
    int i = get_global_id(0); // <plain>
    int total = twice(i); // <call>
    for (int turn = 0; turn < 3; turn++) { // <loop>
        total += n; // <body>
    }
    total = max(total, // <two lines>
                tripled(1));
    out[i] = total; // <store>
}

float4 spread(float x)
{
    return (float4)(x, 2, 3, 4); // <spread>
}

Entry entry_of(int key)
{
    Entry made = {key, 0.5f}; // <entry_of>
    return made;
}

kernel void values(global int *out, int n, read_only image2d_t image, sampler_t sampler)
{
    local int shared[4];
    Large large = {{1}}; // <zero>
    Large copy = large; // <copy>
    float sine = sin((float)n); // <built-in>
    printf("n is %d\n", n); // <printf>
    float4 v = spread(1.5f); // <after printf>
    Entry entry = entry_of(n);
    union Bits bits = {1.0f};
    enum Colour colour = GREEN;
    short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    uchar16 bytes = (uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 200);
    char2 small = (char2)(-3, 65);
    half narrow = 1.5h;
    int shadowed = 1;
    shared[2] = 22;
    out[0] = 33;
    {
        int shadowed = 2;
        out[0] += shadowed; // <inner>
    }
    out[0] = shadowed + v.y + bytes.s3; // <outer>
}

kernel void together(global int *out, int n)
{
    local int shared[4];
    int id = get_local_id(0); // <together>
    int mine = 10 * (get_global_id(0) - get_global_offset(0)) + n;
    shared[id] = mine; // <share>
    barrier(CLK_LOCAL_MEM_FENCE); // <barrier>
    int next = shared[(id + 1) % 4]; // <after barrier>
    barrier(CLK_LOCAL_MEM_FENCE); // <second barrier>
    out[get_global_id(0) - get_global_offset(0)] = next; // <after both>
}

kernel void wild(global int *out, int n)
{
    int i = get_global_id(0);
    global int *target = i == 2 ? (global int *)16 : out;
    *target = n; // <wild>
}

__attribute__((intel_reqd_sub_group_size(4)))
kernel void lanes(global int *out, int n)
{
    int sum = get_global_id(0);
    for (int turn = 0; turn < 2; turn++) { // <turn>
        sum = sub_group_reduce_add(sum); // <reduce>
        sum += sub_group_shuffle(n, 0); // <shuffle>
    }
    out[get_global_id(0)] = sum; // <after lanes>
}
