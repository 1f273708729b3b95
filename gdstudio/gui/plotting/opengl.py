"""Drawing a mesh with OpenGL. Importing this file imports PyOpenGL, so do it late.

The picture is drawn off screen and handed over as pixels. An OpenGL widget would make Qt destroy
and recreate the whole window, and would blank all of it if the driver then failed.
"""

import numpy as np
from OpenGL import GL
from pyqtgraph.opengl import GLMeshItem
from pyqtgraph.opengl.GLViewWidget import GLViewMixin
from PySide6.QtCore import QObject, QSize
from PySide6.QtGui import QImage, QMatrix4x4, QOffscreenSurface, QOpenGLContext
from PySide6.QtOpenGL import QOpenGLFramebufferObject, QOpenGLFramebufferObjectFormat

from gdstudio.experiment.view import Box
from gdstudio.figures.camera import Camera
from gdstudio.figures.marks import Image
from gdstudio.figures.mesh import Mesh


class Renderer(GLViewMixin, QObject):  # type: ignore[misc]
    """pyqtgraph keeps its shaders for the life of the process, so there must be only one."""

    def __init__(self) -> None:
        super().__init__()
        self._context, self._surface = QOpenGLContext(self), QOffscreenSurface()
        self._surface.create()
        if not (self._context.create() and self._context.makeCurrent(self._surface)):
            raise RuntimeError("this display offers no OpenGL")
        if self._context.format().version() < (2, 0 if self._context.isOpenGLES() else 1):
            raise RuntimeError("this display's OpenGL is older than 2.1")
        self._item = GLMeshItem(computeNormals=False)
        self.addItem(self._item)
        self._mesh: Mesh | None = None
        self._buffer: QOpenGLFramebufferObject | None = None
        self._matrix = QMatrix4x4()

        # A broken driver raises nothing and draws nothing, so look at a picture of a red square.
        red = Mesh(np.zeros((2, 2)), np.full((2, 2, 4), (255, 0, 0, 255), np.uint8), [], [])
        picture = self.picture(red, Camera(0, 90, 1), ((-2, 2), (-2, 2)), QSize(8, 8), "#000000")
        if picture.pixels[4, 4, :3].tolist() != [255, 0, 0]:
            raise RuntimeError("this display's OpenGL draws nothing")

    def picture(self, mesh: Mesh, camera: Camera, box: Box, size: QSize, ground: str) -> Image:
        if not self._context.makeCurrent(self._surface):
            raise RuntimeError("OpenGL has stopped answering")
        if mesh is not self._mesh:
            vertices, faces = mesh.triangles()
            colours = mesh.colours.reshape(-1, 4).astype(np.float32) / 255
            self._mesh = mesh
            self._item.setVisible(bool(len(faces)))
            self._item.setMeshData(vertexes=vertices, faces=faces, vertexColors=colours)
        if not (self._buffer and self._buffer.size() == size):
            form = QOpenGLFramebufferObjectFormat()
            form.setAttachment(QOpenGLFramebufferObject.Attachment.Depth)
            self._buffer = QOpenGLFramebufferObject(size, form)
        if not self._buffer.bind():
            raise RuntimeError("OpenGL has no room for the picture")
        turn = np.eye(4)
        turn[:3, :3] = camera.axes
        self._matrix = QMatrix4x4()
        self._matrix.ortho(*box[0], *box[1], -3, 3)
        self._matrix *= QMatrix4x4(turn.ravel().tolist())
        self.setBackgroundColor(ground)
        region = (0, 0, size.width(), size.height())
        GL.glViewport(*region)
        self.paint(region=region, viewport=region)
        image = self._buffer.toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        return Image(np.array(image.constBits()).reshape(size.height(), -1, 4), box)

    # What pyqtgraph's view asks of the widget that it is usually mixed into

    def projectionMatrix(self, *_: object) -> QMatrix4x4:
        return self._matrix

    def viewMatrix(self) -> QMatrix4x4:
        return QMatrix4x4()

    def isValid(self) -> bool:
        return True

    def update(self) -> None:
        """There is no widget to repaint."""
