// Found last, so only for a toolchain without an OpenMP runtime of its own.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif
int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_max_threads(void);
int omp_get_team_num(void), omp_get_num_teams(void);
int omp_get_num_devices(void), omp_get_default_device(void), omp_is_initial_device(void);
double omp_get_wtime(void);
#ifdef __cplusplus
}
#endif
