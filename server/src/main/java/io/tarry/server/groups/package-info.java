/** Describes groups for an operator: their members, and how far behind they are. */
@NullMarked
package io.tarry.server.groups;

import org.jspecify.annotations.NullMarked;
