void (*hook)(double *);
#pragma omp declare target to(hook)

void scale(double *x, int n) {
#pragma omp target teams distribute parallel for map(x[:n])
  for (int i = 0; i < n; ++i) x[i] *= 2;
}

void rows(double *x, int n) {
#pragma omp target teams distribute map(x[:n * n])
  for (int i = 0; i < n; ++i) {
    double weights[4] = {x[i], x[i + 1], 2, 3};
#ifdef HOOK
    hook(weights);
#endif
#pragma omp parallel for
    for (int j = 0; j < n; ++j) x[i * n + j] += weights[j & 3];
  }
}

static double halve(double value) {
  double cell = value;
#ifdef ESCAPE
  hook(&cell);
#endif
  return cell / 2;
}

void cells(double *x, int n) {
#pragma omp target teams distribute parallel for map(x[:n])
  for (int i = 0; i < n; ++i) x[i] = halve(x[i]);
}

int main(void) {}
