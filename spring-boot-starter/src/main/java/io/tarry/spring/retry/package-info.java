/** Retries a listener's failed records through Tarry, and then sends them to a dead-letter topic. It is not public API. */
@NullMarked
package io.tarry.spring.retry;

import org.jspecify.annotations.NullMarked;
