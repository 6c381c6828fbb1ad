// Wilson-Cowan pairs with a delay for each connection: RK4, with the past as cubic Hermite pieces in a ring buffer.
#include <cmath>
#include <vector>

namespace {
constexpr int N = NEURONS;

// The weight of one connection, spread over the value and the slope at the two ends of a past step.
struct Tap {
  int back;
  double weight[4];
};

std::vector<Tap> taps(const double* W, const double* D, double dt, double offset) {
  std::vector<Tap> all(N * N);
  for (int k = 0; k < N * N; k++) {
    double steps = offset - D[k] / dt, back = std::floor(steps), s = steps - back, w = W[k];
    all[k] = {int(back), {w * (1 + 2 * s) * (1 - s) * (1 - s), w * dt * s * (1 - s) * (1 - s), w * s * s * (3 - 2 * s), w * dt * s * s * (s - 1)}};
  }
  return all;
}

void rates(double* __restrict k, const double* x, const double* input) {
  for (int i = 0; i < N; i++) {
    double e = x[i], n = x[N + i];
    k[i] = (-e + (1 - e) / (1 + std::exp(-1.5 * (16 * e - 12 * n + input[i] + 1 - 3)))) / 2.5;
    k[N + i] = (-n + (1 - n) / (1 + std::exp(-1.5 * (15 * e - 3 * n - 3)))) / 3.75;
  }
}
}  // namespace

// Every delay is over one step, and the ring's length is a power of two that covers the longest.
extern "C" void wilson_cowan(double* x, const double* W, const double* D, double dt, long steps, long length) {
  const std::vector<Tap> middle = taps(W, D, dt, 0.5), end = taps(W, D, dt, 1);
  std::vector<double> ring(N * (length + 1) * 2);  // each neuron's values and slopes, with the first again at the end
  auto store = [&](int j, long at, double value, double slope) {
    double* row = &ring[j * (length + 1) * 2];
    row[2 * at] = value, row[2 * at + 1] = slope;
    if (at == 0) row[2 * length] = value, row[2 * length + 1] = slope;
  };
  auto gather = [&](double* input, const std::vector<Tap>& from, long step) {
    for (int i = 0; i < N; i++) {
      double sum = 0;
      for (int j = 0; j < N; j++) {
        const Tap& tap = from[i * N + j];
        const double* piece = &ring[(j * (length + 1) + ((step + tap.back) & (length - 1))) * 2];
        for (int c = 0; c < 4; c++) sum += tap.weight[c] * piece[c];
      }
      input[i] = sum;
    }
  };
  for (int j = 0; j < N; j++)
    for (long at = 0; at < length; at++) store(j, at, x[j], 0);
  double first[N], half[N], k1[2 * N], k2[2 * N], k3[2 * N], k4[2 * N], y[2 * N];
  gather(first, end, -1);
  for (long step = 0; step < steps; step++) {
    rates(k1, x, first);
    for (int j = 0; j < N; j++) store(j, step & (length - 1), x[j], k1[j]);
    gather(half, middle, step);
    gather(first, end, step);
    for (int i = 0; i < 2 * N; i++) y[i] = x[i] + dt / 2 * k1[i];
    rates(k2, y, half);
    for (int i = 0; i < 2 * N; i++) y[i] = x[i] + dt / 2 * k2[i];
    rates(k3, y, half);
    for (int i = 0; i < 2 * N; i++) y[i] = x[i] + dt * k3[i];
    rates(k4, y, first);
    for (int i = 0; i < 2 * N; i++) x[i] += dt / 6 * (k1[i] + 2 * (k2[i] + k3[i]) + k4[i]);
  }
}
