/** Programs that show what delayed delivery is for. They use only Kafka's client, and no class of Tarry. */
@NullMarked
package io.tarry.examples;

import org.jspecify.annotations.NullMarked;
