/**
 * A machine for tests: a clock that moves when told, one thread for all agents, and a disk that loses what a real one
 * may lose. Every choice comes from a seed. Other modules get this package from the store's test jar.
 */
package io.tarry.store.testing;
