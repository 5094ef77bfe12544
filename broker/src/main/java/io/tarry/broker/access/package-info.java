/**
 * Users, ACLs and quotas, each stored as a table in the log. Knows nothing of sockets or of authentication protocols.
 */
@NullMarked
package io.tarry.broker.access;

import org.jspecify.annotations.NullMarked;
