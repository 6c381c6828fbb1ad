// One run by SUNDIALS CVODE (version 6): BDF, with a dense solver and the exact Jacobian.
#include <cvode/cvode.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>

// The command that compiles this file defines SIZE, RATES and JACOBIAN, which is by columns.

static int rates(double t, N_Vector state, N_Vector result, void *data) {
  double *x = NV_DATA_S(state), *out = NV_DATA_S(result);
  RATES return 0;
}

static int jacobian(double t, N_Vector state, N_Vector rate, SUNMatrix result, void *data, N_Vector a, N_Vector b, N_Vector c) {
  double *x = NV_DATA_S(state), *out = SM_DATA_D(result);
  JACOBIAN return 0;
}

void solve(double *x, double end, double rtol, double atol) {
  SUNContext context;
  SUNContext_Create(NULL, &context);
  N_Vector state = N_VMake_Serial(SIZE, x, context);
  SUNMatrix matrix = SUNDenseMatrix(SIZE, SIZE, context);
  SUNLinearSolver linear = SUNLinSol_Dense(state, matrix, context);
  void *solver = CVodeCreate(CV_BDF, context);
  CVodeInit(solver, rates, 0, state);
  CVodeSStolerances(solver, rtol, atol);
  CVodeSetLinearSolver(solver, linear, matrix);
  CVodeSetJacFn(solver, jacobian);
  CVodeSetMaxNumSteps(solver, -1);
  CVode(solver, end, state, &end, CV_NORMAL);
  CVodeFree(&solver);
  SUNLinSolFree(linear);
  SUNMatDestroy(matrix);
  N_VDestroy(state);
  SUNContext_Free(&context);
}
