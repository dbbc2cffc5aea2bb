// Runs a kernel for each of SYCL's main features, and compares its results with the host's.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <complex>
#include <iostream>
#include <numeric>
#include <vector>

#include <sycl/sycl.hpp>

using namespace sycl;

constexpr int N = 1024, GROUP = 64;

// Whether `results[i] == expected(i)` throughout.
template <typename Results, typename Expected> bool each(const Results &results, Expected expected, int count = N) {
    for (int i = 0; i < count; i++) {
        if (results[i] != expected(i)) {
            std::cerr << "element " << i << " is " << results[i] << ", not " << expected(i) << "\n";
            return false;
        }
    }
    return true;
}

// Shared memory that starts as 0, 1, 2 and so on.
template <typename T> auto counting(queue &q, int count = N) {
    using Allocator = usm_allocator<T, usm::alloc::shared>;
    std::vector<T, Allocator> values(count, Allocator(q));
    for (int i = 0; i < count; i++) values[i] = T(i);
    return values;
}

bool buffers(queue &q) {
    constexpr int SIDE = 32;
    std::vector<float> a(N), product(N);
    for (int i = 0; i < N; i++) a[i] = i % 7;
    {
        buffer left{a.data(), range{SIDE, SIDE}}, result{product.data(), range{SIDE, SIDE}};
        q.submit([&](handler &h) {
            accessor in{left, h, read_only};
            accessor out{result, h, write_only};
            h.parallel_for(range{SIDE, SIDE}, [=](id<2> at) {
                float sum = 0;
                for (int k = 0; k < SIDE; k++) sum += in[at[0]][k] * in[k][at[1]];
                out[at] = sum;
            });
        });
    }
    return each(product, [&](int i) {
        float sum = 0;
        for (int k = 0; k < SIDE; k++) sum += a[i / SIDE * SIDE + k] * a[k * SIDE + i % SIDE];
        return sum;
    });
}

bool device_memory(queue &q) {
    constexpr int ODD = 1031;
    std::vector<long> values(ODD);
    long *p = malloc_device<long>(ODD, q);
    event filled = q.fill(p, 5L, ODD);
    event added = q.parallel_for(ODD, filled, [=](id<1> i) { p[i] += i * i; });
    q.memcpy(values.data(), p, ODD * sizeof(long), added).wait();
    free(p, q);
    return each(values, [](long i) { return 5 + i * i; }, ODD);
}

bool barriers(queue &q) {
    auto values = counting<int>(q);
    q.submit([&, p = values.data()](handler &h) {
         local_accessor<int> tile{GROUP, h};
         h.parallel_for(nd_range<1>{N, GROUP}, [=](nd_item<1> item) {
             size_t own = item.get_local_id(0);
             tile[own] = p[item.get_global_id(0)];
             for (size_t step = 1; step < GROUP; step *= 2) {
                 group_barrier(item.get_group());
                 int before = own >= step ? tile[own - step] : 0;
                 group_barrier(item.get_group());
                 tile[own] += before;
             }
             p[item.get_global_id(0)] = tile[own];
         });
     }).wait();
    return each(values, [](int i) { return (i + i / GROUP * GROUP) * (i % GROUP + 1) / 2; });
}

bool hierarchy(queue &q) {
    auto values = counting<int>(q);
    q.submit([&, p = values.data()](handler &h) {
         h.parallel_for_work_group(range{N / GROUP}, range{GROUP}, [=](group<1> g) {
             int tile[GROUP];
             g.parallel_for_work_item([&](h_item<1> item) { tile[item.get_local_id(0)] = p[item.get_global_id(0)]; });
             g.parallel_for_work_item([&](h_item<1> item) { p[item.get_global_id(0)] = tile[GROUP - 1 - item.get_local_id(0)]; });
         });
     }).wait();
    return each(values, [](int i) { return i ^ (GROUP - 1); });
}

bool group_algorithms(queue &q) {
    auto values = counting<int>(q);
    q.parallel_for(nd_range<1>{N, GROUP}, [p = values.data()](nd_item<1> item) {
         auto g = item.get_group();
         int &x = p[item.get_global_id(0)];
         x = reduce_over_group(g, x, maximum<>()) + exclusive_scan_over_group(g, 2, plus<>()) + group_broadcast(g, x, 3) +
             any_of_group(g, x == 70) + reduce_over_group(g, x, bit_or<>());
     }).wait();
    return each(values, [](int i) { return 2 * (i | (GROUP - 1)) + 2 * (i % GROUP) + i / GROUP * GROUP + 3 + (i / GROUP == 1); });
}

bool sub_groups(queue &q) {
    auto values = counting<int>(q), sizes = counting<int>(q);
    q.parallel_for(nd_range<1>{N, GROUP}, [p = values.data(), size = sizes.data()](nd_item<1> item) {
         sub_group g = item.get_sub_group();
         int i = item.get_global_id(0), x = p[i];
         size[i] = g.get_local_range()[0];
         p[i] = reduce_over_group(g, x, plus<>()) + 3 * permute_group_by_xor(g, x, 1) + 5 * select_from_group(g, x, 0) +
                inclusive_scan_over_group(g, 1, plus<>()) + all_of_group(g, x < 512);
         int next = shift_group_left(g, x);
         if (g.leader()) p[i] += next;
     }).wait();
    return each(values, [size = sizes[0]](int i) {
        int first = i / size * size;
        return (2 * first + size - 1) * size / 2 + 3 * (i ^ 1) + 5 * first + i % size + 1 + (i < 512) + (i == first ? i + 1 : 0);
    });
}

bool reductions(queue &q) {
    auto values = counting<float>(q), sum = counting<float>(q, 1);
    int greatest = 0;
    q.parallel_for(range{N}, reduction(sum.data(), plus<>()), [p = values.data()](id<1> i, auto &total) { total += p[i]; }).wait();
    {
        buffer result{&greatest, range{1}};
        q.submit([&](handler &h) {
            h.parallel_for(nd_range<1>{N, GROUP}, reduction(result, h, maximum<>()),
                           [](nd_item<1> item, auto &most) { most.combine(item.get_global_id(0) * 37 % 1001); });
        });
    }
    return sum[0] == N * (N - 1) / 2 && greatest == 1000;
}

bool atomics(queue &q) {
    auto bins = counting<unsigned>(q, 8);
    auto total = counting<double>(q, 1);
    q.parallel_for(N, [bins = bins.data(), total = total.data()](id<1> i) {
         atomic_ref<unsigned, memory_order::relaxed, memory_scope::device>(bins[i % 8])++;
         atomic_ref<double, memory_order::acq_rel, memory_scope::device>(*total) += 0.5;
     }).wait();
    return each(bins, [](unsigned i) { return i + N / 8; }, 8) && total[0] == N / 2;
}

bool maths(queue &q) {
    auto values = counting<float>(q);
    auto formula = [](float x) {
        float4 v{x, 1, 2, 3};
        std::complex<float> z = std::complex<float>(x, 2) * std::complex<float>(0.5f, x / N);
        return sycl::sqrt(dot(v, float4(v.swizzle<3, 2, 1, 0>()))) + std::exp(-x / N) + std::pow(x, 0.25f) + z.imag() + float(half(x / 8));
    };
    q.parallel_for(N, [=, p = values.data()](id<1> i) { p[i] = formula(p[i]); }).wait();
    return std::all_of(values.begin(), values.end(), [&, i = 0](float y) mutable { return std::abs(y - formula(i++)) < 1e-5f * y; });
}

ext::oneapi::experimental::device_global<int[2]> totals;

bool device_variables(queue &q) {
    int values[2] = {3, 4};
    q.copy(values, totals).wait();
    q.single_task([] { totals[0] *= totals[1]; }).wait();
    q.copy(totals, values).wait();
    return values[0] == 12 && values[1] == 4;
}

struct Stencil {
    int weights[3];
    bool negates;
};

constexpr specialization_id<int> scale{1};
constexpr specialization_id<Stencil> stencil{Stencil{{1, 1, 1}, false}};

bool specialisation(queue &q) {
    auto values = counting<int>(q);
    q.submit([&, p = values.data()](handler &h) {
         h.set_specialization_constant<scale>(9);
         h.set_specialization_constant<stencil>(Stencil{{2, 3, 4}, true});
         h.parallel_for(range{N}, [=](item<1> i, kernel_handler k) {
             Stencil s = k.get_specialization_constant<stencil>();
             p[i] = p[i] * k.get_specialization_constant<scale>() + (s.negates ? -1 : 1) * s.weights[i[0] % 3];
         });
     }).wait();
    return each(values, [](int i) { return 9 * i - 2 - i % 3; });
}

// The kernel reports the failure and goes on, so this is for scripts/sycl to judge.
void fail_an_assertion(queue &q) {
    q.parallel_for(4, [](id<1> i) { assert(i[0] != 2); }).wait();
}

int main() {
    const std::pair<const char *, bool (*)(queue &)> checks[] = {
        {"buffers", buffers},       {"device memory", device_memory},       {"barriers", barriers},
        {"hierarchy", hierarchy},   {"group algorithms", group_algorithms}, {"sub-groups", sub_groups},
        {"reductions", reductions}, {"atomics", atomics},                   {"maths", maths},
        {"device variables", device_variables}, {"specialisation", specialisation},
    };
    queue q;
    int failures = 0;
    for (auto [name, check] : checks) {
        bool is_right = false;
        try {
            is_right = check(q);
        } catch (const exception &error) {
            std::cerr << error.what() << "\n";
        }
        std::cout << name << (is_right ? ": right" : ": WRONG") << std::endl;
        failures += !is_right;
    }
    fail_an_assertion(q);
    return failures != 0;
}
