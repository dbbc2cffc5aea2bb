constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void k(global int4 *out, read_only image2d_t flat, read_only image3d_t solid, read_only image1d_array_t rows,
              write_only image2d_array_t written, sampler_t smooth)
{
    int i = get_global_id(0);
    global int4 *next = out + 16 * i;
    *next++ = as_int4(read_imagef(flat, smooth, (float2)(i * 0.25f, 0.5f)));
    *next++ = as_int4(read_imagef(flat, bordered, (int2)(i + 2, 1)));
    *next++ = read_imagei(solid, (int4)(i % 4, i % 3, i % 2, 0));
    *next++ = as_int4(read_imageui(rows, bordered, (float2)(i, 2)));
    *next++ = get_image_dim(solid);
    *next++ = (int4)(get_image_dim(flat), get_image_width(rows), (int)get_image_array_size(rows));
    *next++ = (int4)(get_image_channel_order(flat), get_image_channel_data_type(solid), get_image_height(written),
                     (int)get_image_array_size(written));
    write_imagei(written, (int4)(i % 4, 1, i / 4, 0), (int4)(-200, -i, i, 200));

    local int4 copied[8];
    event_t event = async_work_group_strided_copy(copied, out + 2, 8, 16, 0);
    wait_group_events(1, &event);
    *next++ = copied[7 - i];
    generic void *anywhere = i % 2 ? (generic void *)copied : (generic void *)out;
    *next++ = (int4)(to_local(anywhere) != 0, to_global(anywhere) != 0, to_private(anywhere) != 0, get_fence(anywhere));
    *next++ = (int4)(work_group_broadcast(10 * i, 3), work_group_broadcast(20 * i, 5, 0),
                     sub_group_clustered_reduce_add(i, 4), sub_group_clustered_reduce_logical_or(i == 5, 2));
}
