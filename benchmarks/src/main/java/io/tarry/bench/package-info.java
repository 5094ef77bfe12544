/** Runs Tarry and Apache Kafka in turn under the same loads. It treats both only as processes with a port. */
@NullMarked
package io.tarry.bench;

import org.jspecify.annotations.NullMarked;
