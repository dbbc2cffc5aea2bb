// Array transform, in SYCL: scales the even elements of an array and mirrors the odd ones, then checks the result.
//
//     icpx -fsycl -g -O0 samples/array_transform.cpp -o array_transform
//     clift debug ./array_transform
#include <iostream>
#include <numeric>
#include <vector>

#include <sycl/sycl.hpp>

struct Line {
    int slope, intercept;

    int at(int x) const {
        return slope * x + intercept;
    }
};

static void mirror(int &value, int centre) {
    value = 2 * centre - value;
}

int main() {
    constexpr size_t length = 64;
    const Line line{3, 7};
    std::vector<int> input(length), output(length);
    std::iota(input.begin(), input.end(), 100);

    sycl::queue queue;
    std::cout << "Running on " << queue.get_device().get_platform().get_info<sycl::info::platform::name>() << "\n";
    {
        sycl::buffer source{input}, target{output};
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor in{source, handler, sycl::read_only};
            sycl::accessor out{target, handler, sycl::write_only};
            handler.parallel_for(sycl::range{length}, [=](sycl::id<1> index) {
                size_t position = index[0];
                int element = in[index];
                int result = element;
                if (position % 2 == 0) {
                    result = line.at(element);
                } else {
                    mirror(result, 50);
                }
                out[index] = result;
            });
        });
    }

    for (size_t i = 0; i < length; i++) {
        int expected = i % 2 == 0 ? 3 * input[i] + 7 : 100 - input[i];
        if (output[i] != expected) {
            std::cerr << "Element " << i << " is " << output[i] << ", not " << expected << "\n";
            return 1;
        }
    }
    std::cout << "All " << length << " elements are right\n";
}
