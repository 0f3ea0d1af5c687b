#include "tests/fuzz/rules.hpp"

namespace wingbeat::fuzz {

namespace {

constexpr const char* kLegalProblems[] = {
    "fft 1024 f32 batch=8",
    "FFT 3 x 1 x 5 f64 Batch = 2x3 inverse norm=ortho scale=-0.5 centered",
    "fft 2^16 f64 batch=4 istride=5 idist=1 ostride=5 odist=1",
    "fft 131 f32 istride=-1 batch=3 idist=0",
    "fft 100x7 bf16 pad round=stage",
    "fft 256 f16 compute=f16 norm=forward",
    "fft 64 f64x2 accuracy=high instrument",
    "fft 60 f32 compute=e5m10 widths=launch",
    "fft 16 f32 window=w.npy load='a b.cu' store=f.cu itype=i16 otype=complex-f16",
    "rfft 4x1018 f32 inplace",
    "rfft 16 f32 batch=5 window=w.npy power otype=bf16",
    "rfft 35x35x35 f64 inverse norm=none",
    "rfft 12x10 f32 inverse conjugate samples=7x9 bins=5x3",
    "fft 30 f64 centered samples=9 modes=14",
    "roundtrip 8x12 f32 via=rfft inverse fields=3,2 modes=5x4 between=f.cu batch=2",
    "overlap-add 6x12 f64 hop=5 weighted",
    "roundtrip 16 u64 via=ntt field=goldilocks negacyclic fields=2,1 between=f.cu",
    "dht 6x15 f32 samples=4x15 modes=6x7",
    "dct1 9 f32x2",
    "dct3 12 f32",
    "dst2 5x8 f64 inplace",
    "dst4 18 bf16",
    "dct2 30x64 f32 batch=3 norm=ortho",
    "dct4 26 f64 inverse",
    "dst1 7x2 f16 batch=0",
    "dst3 1009 f32 magnitude",
    "hadamard 3072 f16 batch=3 base=12 transposed",
    "hadamard 13696 bf16 block=128 quantize=f8e4m3 group=32",
    "hadamard 16 u32 base=h.npy inverse norm=none",
    "hadamard 64 f32 load=f.cu itype=none store=f.cu group=16",
    "subset-zeta 2^12 u64 inplace",
    "superset-zeta 5x4 f32 pad inverse",
    "structured 8 f32 matrices=1,1,1,-1;0.8,0.6,-0.6,0.8;1,0,2,1 inverse",
    "ntt 4096 u64 field=goldilocks coset=7 extend=2 oorder=reversed",
    "ntt 256 u64 modulus=576460756061519873,0x3001 negacyclic root=smallest isigned batch=6",
    "ntt 4x2 u32 modulus=17 root=4 scale=-3 inverse iorder=reversed",
    "ntt 256 u32 field=ml-kem batch=37",
    "ntt 127 u32 field=koalabear",
    "ntt 96 u256 field=bn254",
    "ntt 16 u256 modulus=0xffffffff00000001 pad",
    "ntt 64 u32 field=babybear interpolate coset=31 extend=4 batch=5 istride=5 idist=1",
    "circle 256 u32 field=m31 inverse iorder=natural isigned",
    "circle 32 u64 field=m31-plonky3 interpolate extend=2 batch=3",
    "convolve 255x6 bf16 via=rfft filter=255x3 mode=causal filters=3 batch=6",
    "convolve 16 u32 via=ntt modulus=97 fsigned",
    "convolve 1000x30 f32 via=rfft filter=9x3 mode=same correlate filters=2 batch=4",
    "convolve 4096 f16 via=fft filter=33 mode=full skip=3 trim=30 segment=256",
    "convolve 50 f64 via=fft filter=70 mode=valid prepare",
    "convolve 256 u32 via=ntt field=ml-kem",
    "convolve 100 u64 via=ntt modulus=12289,7681 mode=full batch=2",
    "convolve 64 u32 via=hadamard inplace",
    "convolve 32 f32 via=subset-zeta scale=2",
    "fft 64x64 f32 batch=2 istride=2^51,-2^45 idist=-2^56 ostride=1,2^50 odist=2^57"};

}  // namespace

const Seeds& legal_problems() {
  static const Seeds kProblems(std::begin(kLegalProblems), std::end(kLegalProblems));
  return kProblems;
}

const Seeds& oversized_problems() {
  static const Seeds kProblems{"fft 1073741789 f64x2 batch=2^26 centered",
                               "rfft 536870909x268435399 f16 inverse inplace",
                               "dst1 2^30 f64 batch=2^28",
                               "fft 2x2x2x2x2x2x2x2 f32 batch=2^6x2^6x2^6x2^6x2^6x2^6x2^6x2^6 idist=0,1,0,1,0,1,0,1",
                               "hadamard 2^30x2^28 f16 quantize=i8 group=1",
                               "ntt 2 u64 field=goldilocks extend=2^29 batch=2^28",
                               "circle 2^24 u32 field=m31 interpolate extend=64 batch=2^28",
                               "roundtrip 2^30x2^20 f64 via=fft fields=12,12 samples=3x2^19 between=f.cu batch=2^4",
                               "overlap-add 2^15x2^15 f32 hop=1024 batch=2^28",
                               "convolve 2^30x2^20 f32 via=rfft filter=2^29x3 mode=full filters=4 batch=4"};
  return kProblems;
}

const Seeds& mapped_problems() {
  static const Seeds kLines{
      "fft 1260 f32 batch=3 inplace @ [6+5|7+6] columns=4,8,16,3 threads=24",
      "fft 2^14 f32 batch=9 inplace inverse @ [16*8+16*8] columns=16 threads=128 lag=1 ring=1 prefetch=50 blocks=2",
      "fft 256 f32 batch=11 @ [2*2*2*2*2*2*2*2] threads=256 teams=8 tiles=5 handoff=flag",
      "fft 256 f64 batch=5 inplace @ [8~8~4] columns=3 threads=64",
      "fft 13x11 f32 batch=3 @ [rader11(5*2)]*[bluestein13(6*4)] columns=2 threads=64",
      "fft 1009 f32 batch=2 inverse @ [bluestein1009(15|9+15)] columns=16 threads=32",
      "fft 420 f64 batch=3 inverse @ [6+10*7] columns=4,5 threads=24 cross=load split=0",
      "fft 256 f32 batch=3 inverse @ [8*4*8] columns=2 threads=96 core=tensor",
      "fft 256 f32 batch=3 inplace @ [bitrev|8*8|4] columns=64,2,64 threads=32 shared=linear",
      "fft 64 f32 @ [8*8] threads=32 twiddles=recurrence multiply=gauss",
      "fft 1024 f64 batch=3 inverse @ copy*[cufftdx(16*64)]*copy columns=2 threads=128",
      "fft 256 f16 inverse round=stage compute=f16 @ [4~4*16] threads=32",
      "fft 256 f64x2 batch=2 instrument @ [4*4+4*4] columns=4 threads=16 twiddles=table",
      "fft 16 f32 batch=4 window=w.npy load=f.cu power @ [4*4] columns=2 threads=32",
      "fft 2^16 f32 batch=3 @ [16*16^16*16] threads=256 blocks=2 cluster=16 resident=1",
      "fft 64x96 f32 batch=2 samples=20x50 @ [12*8]|[8*8] columns=4,16 threads=64 preload=1 keep=1",
      "rfft 256x256 f32 @ [real(16*8)]*[16^16] threads=160 blocks=6 cluster=16 prefetch=30",
      "rfft 105x443 f32 @ [twin(bluestein443(32*32))]|[15*7] columns=1,32 threads=32,480",
      "dst1 511x511 f64 @ [half(32)*32]+[half(32)*32] columns=15 threads=256",
      "roundtrip 256x256 f32 via=fft fields=2,1 between=f.cu @ convolve([16*16]|[16*16]|copy) columns=8 threads=128",
      "overlap-add 8x1024 f32 hop=256 @ [real(16*32)]+copy threads=64",
      "circle 2^16 u32 field=m31 interpolate extend=2 @ convolve([16*16+16*16]) columns=16 threads=256",
      "rfft 480 f32 batch=2 @ [real(4*3)+5*4] columns=8 threads=32",
      "rfft 256 f32 batch=3 inverse @ [4+real(4*8)] columns=4 threads=32 core=scalar",
      "dct2 30x64 f32 batch=3 norm=ortho @ copy*[real(8*4)]+[real(5*3)]*copy columns=8 threads=64",
      "dct4 26 f64 @ [rader13(4*3)] threads=32 columns=2",
      "hadamard 512 f16 batch=3 @ [2~2~4~2~2*8] columns=2 threads=64 shared=swizzled",
      "hadamard 88x12 u64 @ [base12]+[dense44*2] columns=8,1 threads=32",
      "hadamard 11008 bf16 batch=2 @ [tensor172*low32*2] vector=8 threads=128",
      "hadamard 256 f32 batch=2 quantize=i8 group=64 @ [16|16] columns=4 threads=32",
      "subset-zeta 2^12 u32 batch=3 inplace @ [8*4+low16*8] columns=16,4 vector=4 threads=32",
      "structured 512 f16 inplace round=stage matrices=0.8,0.6,-0.6,0.8 @ [8*4|4+4] columns=16 threads=64",
      "ntt 256 u64 field=goldilocks coset=7 oorder=reversed @ [8*4+8] columns=8 threads=32 cross=store split=0",
      "ntt 256 u64 modulus=12289,7681 batch=6 @ [4~2*4*2*4] threads=128 teams=2 tiles=4 arithmetic=barrett",
      "ntt 256 u32 field=ml-kem batch=37 @ copy*[16*8]*copy columns=8 threads=64",
      "convolve 256 f32 via=fft batch=5 filters=2 @ convolve([4*4+4*4]) columns=4 threads=32",
      "convolve 64 u32 via=ntt field=babybear @ convolve([8*8]) threads=32"};
  return kLines;
}

}  // namespace wingbeat::fuzz
