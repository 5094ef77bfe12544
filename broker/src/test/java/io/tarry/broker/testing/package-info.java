/** Test helpers that drive a real broker on a simulated machine. */
package io.tarry.broker.testing;
