# Hodgkin and Huxley's squid axon answers a step of current with a train of spikes.
name: Hodgkin-Huxley
parameters:     # in mV, ms, µA/cm², mS/cm² and µF/cm²
  I: 10
  C: 1
  g_Na: 120
  g_K: 36
  g_L: 0.3
  E_Na: 50
  E_K: -77
  E_L: -54.387
equations:
  gate(x, opening, closing): opening*(1 - x) - closing*x
  dV/dt: (I*pulse(10, 70) - g_Na*m^3*h*(V - E_Na) - g_K*n^4*(V - E_K) - g_L*(V - E_L)) / C
  dn/dt: gate(n, 0.01*(V + 55)/(1 - exp(-(V + 55)/10)), 0.125*exp(-(V + 65)/80))
  dm/dt: gate(m, 0.1*(V + 40)/(1 - exp(-(V + 40)/10)), 4*exp(-(V + 65)/18))
  dh/dt: gate(h, 0.07*exp(-(V + 65)/20), 1/(1 + exp(-(V + 35)/10)))
initial: {V: -65, n: 0.3177, m: 0.0529, h: 0.5961}
events:
  - {name: spike, when: V > 0}
time: 100
