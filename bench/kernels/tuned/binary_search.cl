//! small n=4096 m=4096
//! large n=524288 m=262144
//! range n
//! in int[m] rising 5
//! in int[n] below 5*m
//! out int[n]
//! int m
kernel void binary_search(global const int *sorted, global const int *keys, global int *places, int length) {
    int key = keys[get_global_id(0)], low = 0, high = length;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    places[get_global_id(0)] = low;
}
