/** The contract between the server and the handler of one Kafka API, and the registry of those handlers. */
@NullMarked
package io.tarry.protocol.handler;

import org.jspecify.annotations.NullMarked;
