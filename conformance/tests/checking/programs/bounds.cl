#define ID get_global_id(0)
constant int primes[4] = {2, 3, 5, 7};
typedef struct { global int *data; int *own; } View;

kernel void past_the_end(global int *out) {
    out[ID + 1] = 1; //! out-of-bounds: write of 4 bytes at index 64 of global `out`, whose length is 64
}

kernel void before_the_start(global int *out, global const int *in) {
    out[ID] = in[(int)ID - 1]; //! out-of-bounds: read of 4 bytes at index -1 of global `in`
}

kernel void far_away(global int *out) {
    out[(ID + 1) << 40] = 1; //! out-of-bounds: of global `out`
}

kernel void into_a_neighbour(global int *out, global int *other) {
    out[other - out] = 1; //! out-of-bounds: of global `out`
}

kernel void skipped(global int *out, int zero) {
    int low[2] = {1, 1}, high[2] = {1, 1};
    low[2 + zero] = 0; //! out-of-bounds: index 2 of private `low`, whose length is 2
    high[zero - 1] = 0; //! out-of-bounds: index -1 of private `high`
    out[ID] = 1 / (low[zero] * low[1] * high[zero] * high[1]);
}

kernel void locals(global int *out, local int *scratch) {
    local int tile[16], next[16];
    next[get_local_id(0)] = 0;
    tile[get_local_id(0) + 1] = 1; //! out-of-bounds: index 16 of local `tile`
    scratch[get_local_id(0) * 2] = 1; //! out-of-bounds: index 16 of local `scratch`
}

kernel void constants(global int *out, constant int *table) {
    out[ID] = primes[ID % 5]; //! out-of-bounds: index 4 of constant `primes`
    out[ID] = table[ID + 1]; //! out-of-bounds: index 64 of constant `table`
}

int *later(int *p) { return p + 1; }

void put(int *p) {
    *later(p) = 1; //! out-of-bounds: of global `second`
}

kernel void through_calls(global int *first, global int *second, int zero) {
    put((zero ? first : second) + ID);
}

kernel void through_a_struct(global int *out, int zero) {
    int own[3];
    View view = {out, own}, copy = view;
    copy.data[ID + 1] = 1; //! out-of-bounds: index 64 of global `out`
    copy.own[3 + zero] = 1; //! out-of-bounds: index 3 of private `own`
}

kernel void built_ins(global int *out, global const int *in, global half *halves) {
    out[ID] = vload4(0, in + ID).x; //! out-of-bounds: read of 16 bytes at index 64 of global `in`
    vstore_half(1.0f, 3 * ID, halves); //! out-of-bounds: of global `halves`
    atomic_inc(out + 64); //! out-of-bounds: atomic write
}

kernel void shared(global int *svm) {
    svm[(int)ID - 7] = 1; //! out-of-bounds: index 64 of global `svm`
}

kernel void nulls(global int *out, global int *null, int zero) {
    out[ID] = null[ID << 20]; //! null-pointer: global `null`, which is NULL
    global int *chosen = zero ? out : 0;
    *chosen = 1; //! null-pointer: write of 4 bytes
}

kernel void misaligned(global int *out, global const int *in) {
    int4 aligned = *(global const int4 *)(in + 4);
    int4 shifted = *(global const int4 *)(in + 1); //! misaligned: at byte 4 of global `in` is not aligned to 16
}

kernel void rights(global int *readable, global int *writable) {
    readable[ID] = 1; //! forbidden-access: which is read-only
    writable[ID] += 1; //! forbidden-access: which is write-only
}

kernel void reads_image(global int *out, read_only image2d_t image) {
    const sampler_t none = CLK_ADDRESS_NONE, clamped = CLK_ADDRESS_CLAMP;
    out[ID] = read_imagei(image, clamped, (int2)(ID, -1)).x + read_imagei(image, (int2)(15, 3)).x;
    out[ID] = read_imagei(image, (int2)(16, 0)).x; //! out-of-bounds: read at (16,0,0) of image `image`, whose size is 16x4
    out[ID] = read_imagei(image, none, (float2)(0, 4.5f)).x; //! out-of-bounds: read at (0,4.5,0)
}

kernel void writes_image(write_only image2d_t image) {
    write_imagei(image, (int2)(ID % 16, ID / 16 + 1), 1); //! out-of-bounds: write at (0,4,0)
}
