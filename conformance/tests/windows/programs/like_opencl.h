/* What C needs to take the first part of kernels.cl. */
#define kernel __declspec(dllexport)
#define global
#define constant
#define long long long
#define get_global_id(dimension) 0
typedef unsigned char uchar;
typedef unsigned uint;
typedef struct float4 { float x, y, z, w; } float4;
int _fltused;
