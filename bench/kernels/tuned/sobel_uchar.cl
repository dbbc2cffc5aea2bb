//! append ../../../samples/sobel.cl
//! small w=512 h=256
//! large w=2048 h=2048
//! range w,h by 32,8
//! in uchar[w*h+32*h+2*w+64] below 64
//! out uchar[w*h]
//! int w
#define MARGIN 16
#define ROWS_PER_ITEM 16
