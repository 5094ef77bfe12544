/** The data folder as a whole: its lock, its layout, its settings and its free space. */
@NullMarked
package io.tarry.store.folder;

import org.jspecify.annotations.NullMarked;
