// Pixel formats: how a colour becomes the bytes of a pixel and back.
//
// Once a kernel is specialised, the format is a constant and every test of it folds away. "Channels" are the bits of
// a pixel's channels in memory order, zero-extended.

@plain
uint4 __clift_load_channels(const global uchar *pixel, int log_size, int log_count) {
    const global uint *word = (const global uint *)pixel;
    int log_bytes = log_size + log_count;
    uint first = log_bytes == 0 ? *pixel : log_bytes == 1 ? *(const global ushort *)pixel : word[0];
    uint second = log_bytes > 2 ? word[1] : 0;
    if (log_size == 0) return (uint4)(first & 255, first >> 8 & 255, first >> 16 & 255, first >> 24);
    if (log_size == 1) return (uint4)(first & 65535, first >> 16, second & 65535, second >> 16);
    return log_count == 2 ? (uint4)(first, second, word[2], word[3]) : (uint4)(first, second, 0, 0);
}

void __clift_store_channels(global uchar *pixel, uint4 c, int log_size, int log_count) {
    int log_bytes = log_size + log_count;
    if (log_size == 0) c.x = (c.x & 255) | (c.y & 255) << 8 | (c.z & 255) << 16 | c.w << 24;
    if (log_size == 1) c.xy = (uint2)((c.x & 65535) | c.y << 16, (c.z & 65535) | c.w << 16);
    if (log_bytes == 0) *pixel = c.x;
    else if (log_bytes == 1) *(global ushort *)pixel = c.x;
    else if (log_bytes == 2) *(global uint *)pixel = c.x;
    else if (log_bytes == 3) vstore2(c.xy, 0, (global uint *)pixel);
    else vstore4(c, 0, (global uint *)pixel);
}

// From memory order to red, green, blue and alpha. Channels that a pixel lacks are zero.
@for int uint float; widths 4
$T __clift_to_rgba($T c, int order) {
    $S zero = 0, one = 1;
    switch (order) {
    case CLK_RGBA: case CLK_sRGBA: return c;
    case CLK_BGRA: case CLK_sBGRA: return c.zyxw;
    case CLK_ARGB: return c.yzwx;
    case CLK_ABGR: return c.wzyx;
    case CLK_A: return ($T)(zero, zero, zero, c.x);
    case CLK_RA: return ($T)(c.x, zero, zero, c.y);
    case CLK_INTENSITY: return c.xxxx;
    case CLK_LUMINANCE: return ($T)(c.xxx, one);
    default: return ($T)(c.xyz, one);
    }
}

$T __clift_from_rgba($T c, int order) {
    switch (order) {
    case CLK_BGRA: case CLK_sBGRA: return c.zyxw;
    case CLK_ARGB: return c.wxyz;
    case CLK_ABGR: case CLK_A: return c.wzyx;
    case CLK_RA: return c.xwyz;
    default: return c;
    }
}

@plain
int4 __clift_sign_extend(uint4 channels, int log_size) {
    int unused = 32 - (8 << log_size);
    return as_int4(channels << unused) >> unused;
}

// The greatest value of each channel of a normalised type.
int4 __clift_full_scale(int type) {
    switch (type) {
    case CLK_UNORM_INT8: return 255;
    case CLK_UNORM_INT16: return 65535;
    case CLK_SNORM_INT8: return 127;
    case CLK_SNORM_INT16: return 32767;
    case CLK_UNORM_SHORT_565: return (int4)(31, 63, 31, 1);
    case CLK_UNORM_SHORT_555: return 31;
    default: return 1023;
    }
}

// Where red, green and blue start in a packed pixel.
int4 __clift_packed_shifts(int type) {
    return (int4)(type == CLK_UNORM_SHORT_565 ? 11 : type == CLK_UNORM_SHORT_555 ? 10 : 20,
                  type == CLK_UNORM_INT_101010 ? 10 : 5, 0, 0);
}

float4 __clift_decode_f(uint4 channels, int order, int type, int log_size) {
    if (type == CLK_FLOAT) return as_float4(channels);
    if (type == CLK_HALF_FLOAT) return convert_float4(as_half4(convert_ushort4(channels)));
    int4 full = __clift_full_scale(type), value = as_int4(channels);
    if (type <= CLK_SNORM_INT16) value = max(__clift_sign_extend(channels, log_size), -full);
    if (order == CLK_RGB) value = value.xxxx >> __clift_packed_shifts(type) & full;
    float4 c = convert_float4(value) * (1 / convert_float4(full));
    if (order == CLK_sRGBA || order == CLK_sBGRA) {
        float4 base = fma(c, 1 / 1.055f, 0.055f / 1.055f);
        float4 root = sqrt(base);
        float4 curved = c == 1 ? c : base * base * POLYNOMIAL(srgb_decode, root);
        c.xyz = (c <= 0.04045f ? c * (1 / 12.92f) : curved).xyz;
    }
    return c;
}

int4 __clift_decode_i(uint4 channels, int order, int type, int log_size) {
    return __clift_sign_extend(channels, log_size);
}

uint4 __clift_decode_ui(uint4 channels, int order, int type, int log_size) { return channels; }

uint4 __clift_encode_f(float4 c, int order, int type, int log_size) {
    if (type == CLK_FLOAT) return as_uint4(c);
    if (type == CLK_HALF_FLOAT) return convert_uint4(as_ushort4(convert_half4(c)));
    c = type <= CLK_SNORM_INT16 ? clamp(c == c ? c : 0, -1.0f, 1.0f) : clamp(c, 0.0f, 1.0f);
    if (order == CLK_sRGBA || order == CLK_sBGRA) {
        float4 root = sqrt(sqrt(c));
        c.xyz = (c < 0.0031308f ? c * 12.92f : fma(POLYNOMIAL(srgb_encode, root), 1.055f, -0.055f)).xyz;
    }
    int4 value = convert_int4_rte(c * convert_float4(__clift_full_scale(type)));
    if (order == CLK_RGB) {
        value <<= __clift_packed_shifts(type);
        value.x |= value.y | value.z;
    }
    return as_uint4(value);
}

uint4 __clift_encode_i(int4 c, int order, int type, int log_size) {
    int greatest = INT_MAX >> (32 - (8 << log_size));
    return as_uint4(clamp(c, ~greatest, greatest));
}

uint4 __clift_encode_ui(uint4 c, int order, int type, int log_size) { return min(c, UINT_MAX >> (32 - (8 << log_size))); }
