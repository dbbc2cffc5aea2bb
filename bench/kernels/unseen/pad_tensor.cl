//! small s=14 c=64
//! large s=110 c=256
//! range s*s*c by 64
//! in float[s*s*c]
//! out float[s*s*c]
//! int s
//! int 2
kernel void pad_tensor(global const float *in, global float *out, int size, int margin) {
    int i = get_global_id(0), inner = size - 2 * margin;
    int x = i % size - margin, y = i / size % size - margin, plane = i / (size * size);
    out[i] = x >= 0 && x < inner && y >= 0 && y < inner ? in[(plane * inner + y) * inner + x] : 0;
}
