/**
 * A simulated machine for tests: a manual clock, one thread for all agents, and a disk that can lose whatever a real
 * one may lose. Every random choice comes from a seed. Other modules get this package from the store's test jar.
 */
package io.tarry.store.testing;
