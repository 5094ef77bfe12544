/** The permissions that each API requires, and the handlers that manage users, ACLs and quotas. */
@NullMarked
package io.tarry.protocol.api.access;

import org.jspecify.annotations.NullMarked;
