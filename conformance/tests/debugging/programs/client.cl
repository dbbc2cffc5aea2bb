int from_library(int value);

kernel void client(global int *out, int n)
{
    out[0] = from_library(n); // <client>
}
