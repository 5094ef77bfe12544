/** A real broker on a simulated machine, driven in sentences. */
package io.tarry.broker.testing;
