//! small w=64 h=64
//! large w=768 h=512
//! range w,h by 8,8
//! in float[4*32]
//! out float[w*h]
//! int 32
//! int w
//! int h
//! tolerance 0.01 outliers 0.002
typedef struct { float3 origin, direction; } Ray;
typedef struct { float distance; int sphere; } Hit;

float3 centre_of(float4 sphere) { return sphere.xyz * 8 - (float3)(4, 4, -6); }

Hit trace(Ray ray, global const float4 *spheres, int count) {
    Hit hit = {1e30f, -1};
    for (int s = 0; s < count; s++) {
        float3 to_centre = centre_of(spheres[s]) - ray.origin;
        float along = dot(to_centre, ray.direction), radius = 0.3f + spheres[s].w;
        float square = along * along - dot(to_centre, to_centre) + radius * radius;
        if (square < 0) continue;
        float distance = along - sqrt(square);
        if (distance > 1e-2f && distance < hit.distance) hit = (Hit){distance, s};
    }
    return hit;
}

kernel void ray_spheres(global const float4 *spheres, global float *out, int count, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    Ray ray = {(float3)(0), normalize((float3)((x - w / 2) / (float)w, (y - h / 2) / (float)w, 1))};
    float light = 0, weight = 1;
    for (int bounce = 0; bounce < 2; bounce++) {
        Hit hit = trace(ray, spheres, count);
        if (hit.sphere < 0) break;
        ray.origin += hit.distance * ray.direction;
        float3 normal = normalize(ray.origin - centre_of(spheres[hit.sphere]));
        light += weight * fmax(dot(normal, (float3)(0.6f, 0.0f, -0.8f)), 0.1f);
        weight *= 0.4f;
        ray.direction -= 2 * dot(ray.direction, normal) * normal;
    }
    out[y * w + x] = light;
}
