/**
 * Remote calls between the nodes of a cluster, on Netty. This package carries the calls, and does not interpret them.
 */
@NullMarked
package io.tarry.replication.net;

import org.jspecify.annotations.NullMarked;
