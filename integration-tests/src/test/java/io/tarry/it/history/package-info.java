/**
 * Checks transactions from outside, in the manner of Jepsen's Kafka workload: stock clients note all that they do and
 * see while faults strike, and a checker then looks for what no correct broker could have shown them. Only the tests
 * here know what the faults are; the rest works against any address.
 */
package io.tarry.it.history;
