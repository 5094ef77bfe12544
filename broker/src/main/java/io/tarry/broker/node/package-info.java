/**
 * The state of a node that outlives any one log: memory budgets, sessions and counters, and the handle through which
 * requests reach the log.
 */
@NullMarked
package io.tarry.broker.node;

import org.jspecify.annotations.NullMarked;
