kernel void optimised(global int *out, int n)
{
    size_t id = get_global_id(0);
    int product = id * n;
    out[id] = product; // <kept>
}
