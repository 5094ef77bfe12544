/** The CommitLog as a sequence of segments, with the classes that append frames to it and read them back. */
@NullMarked
package io.tarry.store.log;

import org.jspecify.annotations.NullMarked;
