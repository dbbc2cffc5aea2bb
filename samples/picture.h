/* Grey pictures for the Sobel sample: made up, read from PGM or PPM, and written as BMP. */
#ifndef SAMPLES_PICTURE_H
#define SAMPLES_PICTURE_H

#include <ctype.h>
#include <errno.h>

#include "common.h"

enum { LARGEST_SIDE = 32768 };

struct picture {
    int width, height;
    unsigned char *pixels;
};

static struct picture new_picture(int width, int height) {
    if (width < 1 || height < 1 || width > LARGEST_SIDE || height > LARGEST_SIDE)
        fail("a picture's sides are from 1 to %d pixels, not %d by %d", LARGEST_SIDE, width, height);
    return (struct picture){width, height, allocate((size_t)width * height, 1)};
}

static unsigned char *pixel(struct picture picture, int x, int y) {
    return &picture.pixels[(size_t)y * picture.width + x];
}

/* Rings over a chequered slope, with a little noise: edges of every direction and strength. */
static struct picture make_picture(int width, int height) {
    struct picture picture = new_picture(width, height);
    unsigned noise = 1;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            long long dx = x - width / 2, dy = y - height / 2;
            int ring = (dx * dx + dy * dy) * 24 / ((long long)width * height) % 2;
            int square = (x * 8 / width + y * 8 / height) % 2;
            noise = noise * 1103515245 + 12345;
            *pixel(picture, x, y) = ring * 150 + square * 30 + x * 70 / width + (noise >> 30);
        }
    return picture;
}

static FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) fail("cannot open %s: %s", path, strerror(errno));
    return file;
}

/* The next number of a PGM or PPM header, or -1. */
static int header_number(FILE *file) {
    int c, number;
    while (isspace(c = fgetc(file)) || c == '#')
        if (c == '#')
            while (c != '\n' && c != '\r' && c != EOF) c = fgetc(file);
    ungetc(c, file);
    return fscanf(file, "%9d", &number) == 1 ? number : -1;
}

static struct picture read_picture(const char *path) {
    FILE *file = open_file(path, "rb");
    int kind = fgetc(file) == 'P' ? fgetc(file) : EOF;
    int width = header_number(file), height = header_number(file), white = header_number(file);
    if ((kind != '5' && kind != '6') || white < 1 || white > 255 || !isspace(fgetc(file)))
        fail("%s is not a binary PGM or PPM file with 8 bits a channel", path);

    struct picture picture = new_picture(width, height);
    size_t channels = kind == '6' ? 3 : 1;
    unsigned char *row = allocate(width, channels);
    for (int y = 0; y < height; y++) {
        if (fread(row, channels, width, file) != (size_t)width) fail("%s ends in row %d of %d", path, y, height);
        for (int x = 0; x < width; x++) {
            const unsigned char *from = &row[x * channels];
            int grey = channels == 1 ? from[0] : (77 * from[0] + 150 * from[1] + 29 * from[2]) / 256;
            *pixel(picture, x, y) = grey * 255 / white;
        }
    }
    free(row);
    fclose(file);
    return picture;
}

static void write_words(FILE *file, const unsigned *words, size_t count) {
    for (size_t i = 0; i < 4 * count; i++) fputc(words[i / 4] >> 8 * (i % 4) & 0xff, file);
}

/* Writes the top left `width` by `height` pixels. */
static void write_picture(const char *path, struct picture picture, int width, int height) {
    enum { INFO_SIZE = 40, PIXELS_AT = 14 + INFO_SIZE + 256 * 4, ONE_PLANE_OF_8_BITS = 1 | 8 << 16, DOTS_A_METRE = 2835 };
    unsigned row_size = (width + 3) / 4 * 4, size = row_size * height;
    const unsigned header[] = {PIXELS_AT + size, 0, PIXELS_AT, INFO_SIZE, width, height, ONE_PLANE_OF_8_BITS,
                               0, size, DOTS_A_METRE, DOTS_A_METRE, 256, 0};
    FILE *file = open_file(path, "wb");
    fputs("BM", file);
    write_words(file, header, sizeof header / sizeof *header);
    for (unsigned grey = 0; grey < 256; grey++) write_words(file, &(unsigned){grey * 0x010101}, 1);
    for (int y = height - 1; y >= 0; y--) {
        fwrite(pixel(picture, 0, y), 1, width, file);
        fwrite("\0\0\0", 1, row_size - width, file);
    }
    if (ferror(file) || fclose(file)) fail("cannot write %s: %s", path, strerror(errno));
}

#endif
