//! small n=512
//! large n=32768
//! range n by 64
//! in uchar[n*16] below 4
//! in uchar[24] below 4
//! out int[n]
//! int 24
kernel void edit_distance(global const uchar *words, constant uchar *target, global int *out, int length) {
    global const uchar *word = words + 16 * get_global_id(0);
    int row[17];
    for (int j = 0; j <= 16; j++) row[j] = j;
    for (int i = 1; i <= length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= 16; j++) {
            int replaced = diagonal + (word[j - 1] != target[i - 1]);
            diagonal = row[j];
            row[j] = min(replaced, min(row[j], row[j - 1]) + 1);
        }
    }
    out[get_global_id(0)] = row[16];
}
