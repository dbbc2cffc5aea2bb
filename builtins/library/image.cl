// Image queries, reads and writes. A position is a column, a row and a slice, where the images of an array count as
// slices. No position reaches outside an image: reads are clamped, and writes are dropped.

// A kind of image, the width of its coordinates, how many of them are sampled, and the position that they give.
@rows LAYOUTS = image1d_t, '', 1, at, 0, 0 | image1d_buffer_t, '', 1, at, 0, 0 | image1d_array_t, 2, 1, at.x, 0, at.y
@rows LAYOUTS = image2d_t, 2, 2, at.x, at.y, 0 | image2d_array_t, 4, 2, at.x, at.y, at.z
@rows LAYOUTS = image2d_depth_t, 2, 2, at.x, at.y, 0 | image2d_array_depth_t, 4, 2, at.x, at.y, at.z
@rows LAYOUTS = image3d_t, 4, 3, at.x, at.y, at.z

// The kinds that hold colours and take a sampler.
@rows SAMPLED = image1d_t, '' | image1d_array_t, 2 | image2d_t, 2 | image2d_array_t, 4 | image3d_t, 4

@rows COLOURS = f, float4 | i, int4 | ui, uint4

@each image = LAYOUTS
global uchar *__clift_image_data($image image);
size_t __clift_image_row_pitch($image image);
size_t __clift_image_slice_pitch($image image);
int __clift_image_rows($image image);
int __clift_image_slices($image image);
int __clift_image_log_channel_size($image image);
int __clift_image_log_channel_count($image image);
int get_image_width($image image);
int get_image_channel_order($image image);
int get_image_channel_data_type($image image);

// The index is of 32 bits, which keeps vectors of them narrow.
global uchar *__clift_pixel($image image, int x, int y, int z) {
    int log_bytes = __clift_image_log_channel_size(image) + __clift_image_log_channel_count(image);
    int row = __clift_image_row_pitch(image) >> log_bytes, slice = __clift_image_slice_pitch(image) >> log_bytes;
    return __clift_image_data(image) + ((long)(z * slice + y * row + x) << log_bytes);
}

@each image = image2d_t | image2d_array_t | image2d_depth_t | image2d_array_depth_t
int get_image_height($image image);
int2 get_image_dim($image image) { return (int2)(get_image_width(image), get_image_height(image)); }

@plain
int get_image_height(image3d_t image);
int get_image_depth(image3d_t image);
int4 get_image_dim(image3d_t image) {
    return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0);
}

@each image = image1d_array_t | image2d_array_t | image2d_array_depth_t
size_t get_image_array_size($image image) { return __clift_image_slices(image); }

// Samplers. The addressing mode is in the bits 14.

@plain
uint __clift_sampler_bits(sampler_t sampler);

int __clift_inside(int i, int size) { return min(max(i, 0), size - 1); }

// A coordinate in pixels, and small enough for an `int`.
float __clift_unnormalise(float u, int size, uint sampler) {
    if ((sampler & 14) == CLK_ADDRESS_REPEAT) u -= floor(u);
    if ((sampler & 14) == CLK_ADDRESS_MIRRORED_REPEAT) u = fabs(fma(rint(0.5f * u), -2, u));
    return min(sampler & CLK_NORMALIZED_COORDS_TRUE ? u * size : u, 0x1p30f);
}

int __clift_wrap(int i, int size, uint sampler) {
    return (sampler & 14) != CLK_ADDRESS_REPEAT ? i : i < 0 ? i + size : i >= size ? i - size : i;
}

int __clift_nearest(float u, int size, uint sampler) {
    return __clift_wrap((int)floor(__clift_unnormalise(u, size, sampler)), size, sampler);
}

int __clift_nearest(int i, int size, uint sampler) { return i; }
int __clift_layer(float u, int size) { return __clift_inside(convert_int_rte(min(u, 0x1p30f)), size); }
int __clift_layer(int i, int size) { return __clift_inside(i, size); }

// Finds the two pixels around `u`, and gives the weight of the second.
float __clift_neighbours(float u, int size, uint sampler, private int *first, private int *second) {
    u = __clift_unnormalise(u, size, sampler) - 0.5f;
    int i = (int)floor(u);
    *first = __clift_wrap(i, size, sampler);
    *second = __clift_wrap(i + 1, size, sampler);
    return u - floor(u);
}

float4 __clift_blend(float4 first, float4 second, float weight) { return fma(second, weight, first * (1 - weight)); }

// One pixel, whatever the kind of image.

@each image = LAYOUTS; each suffix, colour = COLOURS
// Zero channels give the border colour of every format.
$colour __clift_fetch_$suffix($image image, uint sampler, int x, int y, int z) {
    int column = __clift_inside(x, get_image_width(image));
    int row = __clift_inside(y, __clift_image_rows(image));
    int slice = __clift_inside(z, __clift_image_slices(image));
    int order = get_image_channel_order(image), log_size = __clift_image_log_channel_size(image);
    uint4 channels = __clift_load_channels(__clift_pixel(image, column, row, slice), log_size,
                                           __clift_image_log_channel_count(image));
    if ((sampler & 14) == CLK_ADDRESS_CLAMP) channels &= -(uint)((column == x) & (row == y) & (slice == z));
    return __clift_to_rgba(__clift_decode_$suffix(channels, order, get_image_channel_data_type(image), log_size), order);
}

void __clift_put_$suffix($image image, int x, int y, int z, $colour colour) {
    int order = get_image_channel_order(image), log_size = __clift_image_log_channel_size(image);
    uint4 channels = __clift_encode_$suffix(__clift_from_rgba(colour, order), order, get_image_channel_data_type(image),
                                            log_size);
    if (((uint)x < get_image_width(image)) & ((uint)y < __clift_image_rows(image)) & ((uint)z < __clift_image_slices(image)))
        __clift_store_channels(__clift_pixel(image, x, y, z), channels, log_size, __clift_image_log_channel_count(image));
}

// Linear filters, of one more dimension each.

@each image = LAYOUTS
float4 __clift_filter_1d($image image, uint sampler, float u, int y, int z) {
    int x0, x1;
    float weight = __clift_neighbours(u, get_image_width(image), sampler, &x0, &x1);
    return __clift_blend(__clift_fetch_f(image, sampler, x0, y, z), __clift_fetch_f(image, sampler, x1, y, z), weight);
}

float4 __clift_filter_2d($image image, uint sampler, float u, float v, int z) {
    int y0, y1;
    float weight = __clift_neighbours(v, __clift_image_rows(image), sampler, &y0, &y1);
    return __clift_blend(__clift_filter_1d(image, sampler, u, y0, z), __clift_filter_1d(image, sampler, u, y1, z), weight);
}

float4 __clift_filter_3d($image image, uint sampler, float u, float v, float w) {
    int z0, z1;
    float weight = __clift_neighbours(w, __clift_image_slices(image), sampler, &z0, &z1);
    return __clift_blend(__clift_filter_2d(image, sampler, u, v, z0), __clift_filter_2d(image, sampler, u, v, z1), weight);
}

// From coordinates to positions.

@each image, n, rank, x, y, z = LAYOUTS; each suffix, colour = COLOURS; each scalar = int | float
$colour __clift_sample_$suffix($image image, uint sampler, $scalar$n at) {
    int slices = __clift_image_slices(image);
    int x = __clift_nearest($x, get_image_width(image), sampler);
    int y = __clift_nearest($y, __clift_image_rows(image), sampler);
    int z = $rank == 3 ? __clift_nearest($z, slices, sampler) : __clift_layer($z, slices);
    return __clift_fetch_$suffix(image, sampler, x, y, z);
}

@each image, n, rank, x, y, z = LAYOUTS; each suffix, colour = COLOURS
void __clift_write_$suffix($image image, int$n at, $colour colour) { __clift_put_$suffix(image, $x, $y, $z, colour); }

@each image, n, rank, x, y, z = LAYOUTS
float4 __clift_filter($image image, uint sampler, float$n at) {
    if (!(sampler & CLK_FILTER_LINEAR)) return __clift_sample_f(image, sampler, at);
    return __clift_filter_$rankd(image, sampler, $x, $y, $rank == 3 ? $z : __clift_layer($z, __clift_image_slices(image)));
}

// The built-ins. Only `read_imagef` and `read_imageh` filter, and only at float coordinates.

@each image, n = SAMPLED | image1d_buffer_t, ''; each suffix, colour = COLOURS
$colour read_image$suffix(read_only read_write $image image, int$n at) {
    return __clift_sample_$suffix(image, (uint)CLK_ADDRESS_NONE, at);
}

void write_image$suffix(write_only read_write $image image, int$n at, $colour colour) {
    __clift_write_$suffix(image, at, colour);
}

@each image, n = SAMPLED | image1d_buffer_t, ''
half4 read_imageh(read_only read_write $image image, int$n at) { return convert_half4(read_imagef(image, at)); }

void write_imageh(write_only read_write $image image, int$n at, half4 colour) {
    write_imagef(image, at, convert_float4(colour));
}

@each image, n = SAMPLED; each suffix, colour, scalar = f, float4, int | i, int4, int | i, int4, float | ui, uint4, int | ui, uint4, float
$colour read_image$suffix(read_only $image image, sampler_t sampler, $scalar$n at) {
    return __clift_sample_$suffix(image, __clift_sampler_bits(sampler), at);
}

@each image, n = SAMPLED
float4 read_imagef(read_only $image image, sampler_t sampler, float$n at) {
    return __clift_filter(image, __clift_sampler_bits(sampler), at);
}

@each image, n = SAMPLED; each scalar = int | float
half4 read_imageh(read_only $image image, sampler_t sampler, $scalar$n at) {
    return convert_half4(read_imagef(image, sampler, at));
}

@each image, n = image2d_depth_t, 2 | image2d_array_depth_t, 4
float read_imagef(read_only read_write $image image, int$n at) { return __clift_sample_f(image, (uint)CLK_ADDRESS_NONE, at).x; }

float read_imagef(read_only $image image, sampler_t sampler, int$n at) {
    return __clift_sample_f(image, __clift_sampler_bits(sampler), at).x;
}

float read_imagef(read_only $image image, sampler_t sampler, float$n at) {
    return __clift_filter(image, __clift_sampler_bits(sampler), at).x;
}

void write_imagef(write_only read_write $image image, int$n at, float depth) { __clift_write_f(image, at, (float4)depth); }
