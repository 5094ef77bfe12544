/**
 * The requests of the differential test, one class for each family of APIs. A scenario says what to ask and never what
 * to expect: Kafka's answer is the expectation.
 */
package io.tarry.it.differential.scenarios;
