/** Topics and partitions: their committed state, and the commands that create, change and delete them. */
@NullMarked
package io.tarry.broker.topic;

import org.jspecify.annotations.NullMarked;
