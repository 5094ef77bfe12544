/**
 * Who may do what, and how fast: users, access rules and quotas, each a table in the log. Knows nothing of sockets or
 * of how a client proves its name.
 */
@NullMarked
package io.tarry.broker.access;

import org.jspecify.annotations.NullMarked;
