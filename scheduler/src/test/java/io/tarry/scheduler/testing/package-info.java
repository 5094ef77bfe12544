/** Runs the real scheduler and store on a simulated machine, with a stand-in for the broker's topics. */
package io.tarry.scheduler.testing;
