/**
 * What belongs to a node's process and outlives any one log: budgets, sessions and counters, and the handle through
 * which requests reach the log.
 */
@NullMarked
package io.tarry.broker.node;

import org.jspecify.annotations.NullMarked;
