/**
 * The crash simulation: a real broker on a simulated machine, driven from a seed and compared with a model after every
 * step. Each {@link io.tarry.broker.simulation.Part} adds actions, checks or both. See {@code docs/testing.md}.
 */
package io.tarry.broker.simulation;
