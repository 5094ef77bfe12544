/** Adds delayed delivery to an existing Kafka cluster. It takes records in from an inbox topic there, and forwards topics' records out to it. */
@NullMarked
package io.tarry.relay;

import org.jspecify.annotations.NullMarked;
