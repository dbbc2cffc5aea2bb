// The Sobel edge detector, four ways. Each gives min(|gx| + |gy|, 255) for every pixel.
//
// The input has a border, of one row above and below and of MARGIN columns on each side, so that no kernel needs to
// test for the edge of the picture and every row starts on a whole uchar16. The host defines MARGIN and ROWS_PER_ITEM.

// One pixel a work-item.
kernel void sobel_uchar(global const uchar *input, global uchar *output, int width)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int pitch = width + 2 * MARGIN;
    global const uchar *above = input + y * pitch + MARGIN + x;
    global const uchar *level = above + pitch;
    global const uchar *below = level + pitch;

    int gx = (above[1] + 2 * level[1] + below[1]) - (above[-1] + 2 * level[-1] + below[-1]);
    int gy = (below[-1] + 2 * below[0] + below[1]) - (above[-1] + 2 * above[0] + above[1]);
    uint edge = abs(gx) + abs(gy);
    output[y * width + x] = min(edge, 255u);
}

// Sixteen pixels of a row, and the same moved one place each way.
typedef struct {
    uchar16 left, middle, right;
} Row;

Row load_row(global const uchar *pixels)
{
    Row row;
    row.middle = *(global const uchar16 *)pixels;
    row.left = (uchar16)(pixels[-1], row.middle.s0123, row.middle.s456789ab, row.middle.scde);
    row.right = (uchar16)(row.middle.s123, row.middle.s456789ab, row.middle.scdef, pixels[16]);
    return row;
}

// Sixteen pixels a work-item, in integers.
kernel void sobel_uchar16(global const uchar *input, global uchar16 *output, int width)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int pitch = width + 2 * MARGIN;
    global const uchar *first = input + y * pitch + MARGIN + 16 * x;
    Row above = load_row(first);
    Row level = load_row(first + pitch);
    Row below = load_row(first + 2 * pitch);

    int16 gx = convert_int16(above.right) - convert_int16(above.left)
             + 2 * (convert_int16(level.right) - convert_int16(level.left))
             + convert_int16(below.right) - convert_int16(below.left);
    int16 gy = convert_int16(below.left) - convert_int16(above.left)
             + 2 * (convert_int16(below.middle) - convert_int16(above.middle))
             + convert_int16(below.right) - convert_int16(above.right);
    output[y * (width / 16) + x] = convert_uchar16_sat(abs(gx) + abs(gy));
}

// What one row gives to each gradient.
typedef struct {
    float16 difference, sum;
} Filtered;

Filtered filter_row(global const uchar *pixels)
{
    Row row = load_row(pixels);
    float16 left = convert_float16(row.left);
    float16 right = convert_float16(row.right);
    Filtered filtered = {right - left, left + 2.0f * convert_float16(row.middle) + right};
    return filtered;
}

uchar16 edges(Filtered above, Filtered level, Filtered below)
{
    float16 gx = above.difference + 2.0f * level.difference + below.difference;
    float16 gy = below.sum - above.sum;
    return convert_uchar16_sat(fabs(gx) + fabs(gy));
}

// Sixteen pixels a work-item, in floats.
kernel void sobel_float16(global const uchar *input, global uchar16 *output, int width)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int pitch = width + 2 * MARGIN;
    global const uchar *first = input + y * pitch + MARGIN + 16 * x;
    output[y * (width / 16) + x] = edges(filter_row(first), filter_row(first + pitch), filter_row(first + 2 * pitch));
}

// Sixteen pixels of each of several rows a work-item, so that a row is loaded once and used three times.
kernel void sobel_rows(global const uchar *input, global uchar16 *output, int width)
{
    int x = get_global_id(0);
    int top = get_global_id(1) * ROWS_PER_ITEM;
    int pitch = width + 2 * MARGIN;
    global const uchar *column = input + MARGIN + 16 * x;
    Filtered above = filter_row(column + top * pitch);
    Filtered level = filter_row(column + (top + 1) * pitch);

    for (int y = top; y < top + ROWS_PER_ITEM; y++) {
        Filtered below = filter_row(column + (y + 2) * pitch);
        output[y * (width / 16) + x] = edges(above, level, below);
        above = level;
        level = below;
    }
}
