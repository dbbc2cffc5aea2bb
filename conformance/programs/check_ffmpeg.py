"""Runs FFmpeg's OpenCL filters, and compares each with the software filter that does the same, where there is one."""

import math
import re
import subprocess
import sys

SOURCE = "testsrc2=size=640x360:duration=0.4"
SHARPEN = "0 -1 0 -1 5 -1 0 -1 0"
HDR = "p010,setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
# The pixel format, the OpenCL filter, its software twin, and the least PSNR between them in decibels.
# The twins differ at the borders and in rounding.
COMPARED = [
    ("yuv420p", "transpose_opencl=clock", "transpose=clock", math.inf),
    ("yuv420p", "erosion_opencl", "erosion", math.inf),
    ("yuv420p", "dilation_opencl", "dilation", math.inf),
    ("yuv420p", "avgblur_opencl=3", "avgblur=3", 50),
    ("yuv420p", "boxblur_opencl=2:2", "boxblur=2:2", 50),
    ("yuv420p", "unsharp_opencl=5:5:1", "unsharp=5:5:1", 50),
    ("gray", f"convolution_opencl={SHARPEN}", f"convolution={SHARPEN}", 50),
    ("gray", "sobel_opencl", "sobel", 50),
    ("gray", "prewitt_opencl", "prewitt", 50),
    ("gray", "roberts_opencl", "roberts", 50),
    ("yuv420p", "nlmeans_opencl=3:3:3:5:5", "nlmeans=3:3:3:5:5", 40),
    ("rgba", "pad_opencl=700:400:20:10:red", "pad=700:400:20:10:red", math.inf),
    ("rgba", "colorkey_opencl=red:0.01", "colorkey=red:0.01", 40),
]
# These have no twin, so they need only run: the formats in and out, and the filter.
RUN = [
    ("yuv420p", "yuv420p", "split[under][over];[under][over]overlay_opencl=40:30"),
    ("yuv420p", "yuv420p", "deshake_opencl"),
    (HDR, "nv12", "tonemap_opencl=tonemap=hable:format=nv12"),
]


def run(graph: str) -> subprocess.CompletedProcess[str]:
    device = ["-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"]
    command = ["ffmpeg", "-nostdin", *device, "-f", "lavfi", "-i", SOURCE, "-filter_complex", graph, "-f", "null", "-"]
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    print(result.stderr, file=sys.stderr)
    return result


def main() -> None:
    outcomes = []
    for pixels, ours, twin, least in COMPARED:
        branches = f"[a]hwupload,{ours},hwdownload,format={pixels}[x];[b]{twin}[y]"
        result = run(f"format={pixels},split[a][b];{branches};[x][y]psnr")
        found = re.search(r"PSNR .* average:(\S+)", result.stderr)
        outcomes.append(result.returncode == 0 and found is not None and float(found[1]) >= least)
        print(f"{ours}: {found and found[1]} dB, {'ok' if outcomes[-1] else 'FAILED'}", flush=True)
    for before, after, ours in RUN:
        outcomes.append(run(f"format={before},hwupload,{ours},hwdownload,format={after}").returncode == 0)
        print(f"{ours}: {'ok' if outcomes[-1] else 'FAILED'}", flush=True)
    print(f"{sum(outcomes)} of {len(outcomes)} work")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
