/** What the relay reports to operators: counters, lag and errors. */
@NullMarked
package io.tarry.relay.status;

import org.jspecify.annotations.NullMarked;
